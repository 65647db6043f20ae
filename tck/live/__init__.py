"""A model at work: rules over what it sees, their events, where those go, and the service that runs it all."""
