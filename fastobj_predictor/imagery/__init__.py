"""Images from states: objects are taken out of a scene, and drawn into it with their own appearance and blur."""
