- id: uhpkit-plugin-validate
  name: Validate Agent Plugins packages
  entry: uhpkit plugin validate
  args: [.]
  language: python
  files: (^|/)(plugin\.json|mcp\.json|skills/)
  pass_filenames: false
