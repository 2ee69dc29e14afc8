"""What a harness's author works with: `Task`, `Base` and the updates."""
