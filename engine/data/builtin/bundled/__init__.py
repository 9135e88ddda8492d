"""The data that ships with Glassnet. NOTICE gives its credits and licences."""
