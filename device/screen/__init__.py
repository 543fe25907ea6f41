"""The screen: draws the state, emits events. Nothing else imports Qt."""
