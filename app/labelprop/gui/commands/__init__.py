"""What menus, keys and buttons do. Each class is one family of commands on a session."""
