# dsh translates only its own presets, so each text holds both languages.
name: "Pristine 纯净模式"
description: "The first reply is a warmup (none if it failed), then Standard's tools. 首条回复为预热（失败则无），随后开放标准工具。"
