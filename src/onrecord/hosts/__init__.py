"""The door for the hooks of agent hosts: one small module a host, which parses and renders."""
