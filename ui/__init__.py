"""The desktop interface: menu, explorer dock and map tool."""
