- id: uhpkit-plugin-validate
  name: Validate Agent Plugins packages
  entry: uhpkit plugin validate
  args: [.]
  language: python
  files: (^|/)(plugin\.json|mcp\.json|skills/)
  pass_filenames: false
- id: uhpkit-skill-validate
  name: Validate Agent Skills
  entry: uhpkit skill validate
  args: [.]
  language: python
  # Removing any file can leave a skill's link dead.
  always_run: true
  pass_filenames: false
