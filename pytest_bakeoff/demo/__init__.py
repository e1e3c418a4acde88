"""The whole pipeline on a generated repository, with scripted agents in place of paid ones."""
