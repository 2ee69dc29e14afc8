"""The chapter `environments`, in three parts: source files, builds and tasks."""
