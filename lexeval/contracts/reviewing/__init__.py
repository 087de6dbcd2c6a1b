"""The review table, in which a model reads whole contracts to answer questions, and `fill`, which is built on it."""
