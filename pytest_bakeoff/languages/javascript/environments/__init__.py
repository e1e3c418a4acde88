"""JavaScript and TypeScript projects, installed with their own package manager."""
