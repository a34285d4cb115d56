"""Times cdmer beside its peers."""
