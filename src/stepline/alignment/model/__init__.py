"""The small trained model that ships with stepline. It sees similarity maps, and no features."""
