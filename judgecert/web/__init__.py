"""Every page, chart and form, and the metrics. They translate, and hold no rule."""
