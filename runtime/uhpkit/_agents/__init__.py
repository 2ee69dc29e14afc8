"""The harnesses that come with uhpkit: echo, commands, ACP agents and frameworks."""
