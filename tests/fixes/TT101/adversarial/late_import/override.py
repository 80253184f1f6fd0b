import settings
settings.weights = settings.weights * 2
