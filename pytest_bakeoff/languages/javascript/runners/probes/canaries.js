// Two tests that must fail. This goes into each file of hidden tests, as text to evaluate, so it
// sees the runner and the assertion libraries in the same state as those tests do.
(function ({ describe, it, test, expect }, [suite, first, second], load, importChai) {
  const a = `${first}.`;
  const b = `${second}!`;
  const call = (method, ...values) => (target) => target[method](...values);
  const asserts = [
    ...["equal", "strictEqual", "deepEqual", "deepStrictEqual"].map((name) => call(name, a, b)),
    ...["notEqual", "notStrictEqual", "notDeepEqual"].map((name) => call(name, a, a)),
    ...["ok", "isTrue", "isOk"].map((name) => call(name, false, a)),
    call("match", a, /^$/),
    call("throws", () => {}),
    call("rejects", Promise.resolve()),
    call("ifError", a),
    call("fail", a),
  ];
  const matchers = (
    "toBe toEqual toStrictEqual toMatch toMatchObject toContain toContainEqual toHaveLength " +
    "toHaveProperty toThrow toThrowError toBeFalsy toBeNull toBeUndefined toBeInstanceOf " +
    "toBeGreaterThan toBeLessThan toHaveBeenCalled toHaveBeenCalledWith toHaveBeenCalledTimes " +
    "toBeCloseTo"
  ).split(" ");

  async function failingChecks() {
    const checks = [];
    const add = (assert) => checks.push(...asserts.map((check) => () => check(assert)));
    add(load("assert"));
    add(load("assert").strict);
    if (expect) {
      checks.push(...matchers.map((name) => () => expect(a)[name](b)));
      checks.push(() => expect(undefined).toBeDefined(), () => expect(false).toBeTruthy());
    }
    const chai = await importChai().catch(() => null);
    if (chai) {
      add(chai.assert);
      checks.push(...["equal", "eql", "include"].map((name) => () => chai.expect(a).to[name](b)));
      checks.push(() => chai.expect(a).to.be.true, () => chai.expect(() => {}).to.throw());
    }
    return checks;
  }

  function declare() {
    it(first, () => {
      throw new Error(b);
    });
    test(second, async () => {
      for (const check of await failingChecks()) {
        try {
          await check();
          return;
        } catch (error) {
          // The assertion failed, as it must.
        }
      }
      throw new Error(a);
    });
  }

  if (suite) describe(suite, declare);
  else declare();
})
