"""The runners of JavaScript and TypeScript: node:test, Jest, Vitest and mocha."""
