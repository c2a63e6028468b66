"""Downloads a release and checks it. Nothing here installs, unpacks, imports or runs it."""
