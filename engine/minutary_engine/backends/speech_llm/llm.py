"""Loads the causal LLM, and adds LoRA to it."""

from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from transformers import AutoModelForCausalLM, BitsAndBytesConfig

from minutary_engine.backends.speech_llm.config import ModelConfig
from minutary_engine.backends.speech_llm.pretrained import load_pretrained


def load_llm(name: str, device: torch.device, dtype: torch.dtype, *, quantized: bool) -> Any:
    """If `quantized`, the weights of the linear layers have 4 bits on CUDA and 8 bits on a CPU."""
    quantization_config = None
    if quantized and device.type == "cuda":
        quantization_config = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype
        )
    elif quantized:
        quantization_config = BitsAndBytesConfig(load_in_8bit=True)
    return load_pretrained(
        AutoModelForCausalLM, name, dtype=dtype, device_map={"": device}, quantization_config=quantization_config
    )


def build_lora_config(config: ModelConfig) -> Any:
    return LoraConfig(
        r=config.lora_rank, lora_alpha=config.lora_alpha, lora_dropout=config.lora_dropout, target_modules="all-linear"
    )


def load_llm_with_lora(config: ModelConfig, device: torch.device, dtype: torch.dtype, *, quantized: bool) -> Any:
    llm = inject_adapter_in_model(build_lora_config(config), load_llm(config.llm, device, dtype, quantized=quantized))
    for name, parameter in llm.named_parameters():
        if "lora_" in name:  # bfloat16 would round small updates away
            parameter.data = parameter.data.float()
    return llm
