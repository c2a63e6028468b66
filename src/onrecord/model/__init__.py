"""Records, events, results and errors. Nothing here decides or stores."""
