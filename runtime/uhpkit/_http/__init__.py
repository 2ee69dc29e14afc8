"""The UHP server: services under the generated interfaces."""
