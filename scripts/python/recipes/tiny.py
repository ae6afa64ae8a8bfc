"""Decoders of the architectures that onnxruntime-genai's model builder knows, at the smallest sizes that show them."""

from dataclasses import dataclass, field
from typing import Any

Settings = dict[str, Any]


@dataclass(frozen=True)
class Architecture:
    model_class: str
    """Its name in transformers."""

    settings: Settings

    older_settings: Settings = field(default_factory=dict)
    """Those that the builder reads as an earlier release of transformers spelt them."""


def rope(**parameters: object) -> Settings:
    return {"rope_parameters": {"rope_type": "default", "rope_theta": 1e4, **parameters}}


def with_vision(text: Settings, **vision: object) -> Settings:
    """The builder leaves the image encoder out, but a checkpoint must have one."""
    sizes = {"depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 64}
    return {"text_config": text, "vision_config": sizes | vision}


BASE = {
    # The builder takes any layer with this many outputs for the last one.
    "vocab_size": 80,
    "hidden_size": 64,
    "intermediate_size": 96,
    "head_dim": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
    "pad_token_id": 0,
    "bos_token_id": 1,
    "eos_token_id": 2,
}
WINDOW = {"sliding_window": 4}
ALTERNATING = BASE | WINDOW | {"layer_types": ["sliding_attention", "full_attention"]}
GEMMA = {"query_pre_attn_scalar": 16}
EXPERTS = {"num_experts": 4, "num_local_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 64}
LFM2 = BASE | {"layer_types": ["conv", "full_attention"], "block_multiple_of": 32}
QWEN3_5 = {
    **BASE,
    **rope(partial_rotary_factor=0.25, mrope_section=[3, 3, 2], mrope_interleaved=True),
    "head_dim": 64,
    "layer_types": ["linear_attention", "full_attention"],
    "linear_key_head_dim": 16,
    "linear_value_head_dim": 16,
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 4,
}
SHORT_CONTEXT = {"original_max_position_embeddings": 8}
LONG_ROPE = rope(rope_type="longrope", type="longrope", short_factor=[1.0] * 8, long_factor=[2.0] * 8, factor=8.0)

ARCHITECTURES = {
    "gemma2": Architecture("Gemma2ForCausalLM", ALTERNATING | GEMMA),
    "gemma3": Architecture(
        "Gemma3ForCausalLM",
        BASE | WINDOW | GEMMA | {"num_hidden_layers": 6},
        rope(rope_theta=1e6) | {"rope_local_base_freq": 1e4},
    ),
    "granite": Architecture("GraniteForCausalLM", BASE | {"attention_multiplier": 0.2, "residual_multiplier": 0.5}),
    "lfm2": Architecture("Lfm2ForCausalLM", LFM2),
    "lfm2-moe": Architecture("Lfm2MoeForCausalLM", LFM2 | EXPERTS | {"num_dense_layers": 1}),
    "llama": Architecture("LlamaForCausalLM", BASE),
    "mistral": Architecture("MistralForCausalLM", BASE | WINDOW),
    "phi2": Architecture("PhiForCausalLM", BASE | {"hidden_size": 128, "head_dim": 32, "num_key_value_heads": 4}),
    "phi3": Architecture("Phi3ForCausalLM", BASE | {"original_max_position_embeddings": 64}),
    "phi3-long": Architecture("Phi3ForCausalLM", BASE | SHORT_CONTEXT | LONG_ROPE),
    "qwen2.5-vl": Architecture("Qwen2_5_VLForConditionalGeneration", with_vision(BASE | rope(mrope_section=[2, 3, 3]))),
    "qwen3": Architecture("Qwen3ForCausalLM", BASE),
    "qwen3.5": Architecture("Qwen3_5ForConditionalGeneration", with_vision(QWEN3_5)),
    "qwen3.5-moe": Architecture(
        "Qwen3_5MoeForConditionalGeneration", with_vision(QWEN3_5 | EXPERTS | {"shared_expert_intermediate_size": 64})
    ),
}
