module.exports = process[Symbol.for("bakeoff.reporter")];
