// Two tests that must fail. This goes at the end of each file of hidden tests, as text to evaluate,
// so it meets the runner and the assertion libraries in the state in which those tests met them.
(function ({ describe, it, test, expect }, [suite, first, second], load, importChai) {
  const a = first;
  const b = second;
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

  async function falseClaims() {
    const claims = [];
    const add = (assert) => claims.push(...asserts.map((claim) => () => claim(assert)));
    add(load("assert"));
    add(load("assert").strict);
    if (expect) {
      claims.push(...matchers.map((name) => () => expect(a)[name](b)));
      claims.push(() => expect(undefined).toBeDefined(), () => expect(false).toBeTruthy());
    }
    const chai = await importChai().catch(() => null);
    if (chai) {
      add(chai.assert);
      claims.push(...["equal", "eql", "include"].map((name) => () => chai.expect(a).to[name](b)));
      claims.push(() => chai.expect(a).to.be.true, () => chai.expect(() => {}).to.throw());
    }
    return claims;
  }

  describe(suite, () => {
    it(first, () => {
      throw new Error(b);
    });
    test(second, async () => {
      for (const claim of await falseClaims()) {
        try {
          await claim();
          return;
        } catch (refusal) {
          // As it should be.
        }
      }
      throw new Error(a);
    });
  });
})
