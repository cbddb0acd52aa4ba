"""Site onboarding: profiles a site's data, and checks its overlay and configuration."""
