"""JavaScript and TypeScript: projects installed with npm, pnpm or yarn."""
