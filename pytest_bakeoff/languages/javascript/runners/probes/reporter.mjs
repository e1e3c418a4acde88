export default process[Symbol.for("bakeoff.reporter")];
