name: "Pristine"
description: "One pure Minimal warmup request, then your prompt with Standard's tools and a persistent bash."
