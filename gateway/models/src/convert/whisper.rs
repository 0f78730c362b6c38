//! whisper.cpp's file: sizes, mel filters, vocabulary, then tensors.

use std::collections::HashMap;

use serde::Deserialize;

use super::checkpoint::Checkpoint;
use super::output::Output;
use super::tensor::Encoding;
use super::unfit;
use crate::Error;

const MAGIC: usize = 0x6767_6d6c;
/// Mostly q8_0, in the second version of ggml's quantisation.
const FILE_TYPE: usize = 2_007;

/// Applied in order.
const RENAMES: [(&str, &str); 16] = [
    (".layers.", ".blocks."),
    ("self_attn_layer_norm", "attn_ln"),
    ("encoder_attn_layer_norm", "cross_attn_ln"),
    ("final_layer_norm", "mlp_ln"),
    ("self_attn", "attn"),
    ("encoder_attn", "cross_attn"),
    ("q_proj", "query"),
    ("k_proj", "key"),
    ("v_proj", "value"),
    ("out_proj", "out"),
    ("fc1", "mlp.0"),
    ("fc2", "mlp.2"),
    ("encoder.layer_norm", "encoder.ln_post"),
    ("decoder.layer_norm", "decoder.ln"),
    ("embed_tokens", "token_embedding"),
    ("embed_positions.weight", "positional_embedding"),
];

const SIZES: [&str; 10] = [
    "vocab_size",
    "max_source_positions",
    "d_model",
    "encoder_attention_heads",
    "encoder_layers",
    "max_target_positions",
    "d_model",
    "decoder_attention_heads",
    "decoder_layers",
    "num_mel_bins",
];

#[derive(Deserialize)]
struct Description {
    model_type: String,
    #[serde(flatten)]
    fields: HashMap<String, serde_json::Value>,
}

pub fn write(checkpoint: &Checkpoint, output: &mut Output) -> Result<(), Error> {
    let description: Description = checkpoint.json("config.json")?;
    if description.model_type != "whisper" {
        return Err(unfit(format!("it is a {} model, not Whisper", description.model_type)));
    }
    let size = |name: &str| {
        let size = description.fields.get(name).and_then(serde_json::Value::as_u64);
        size.map(|size| size as usize).ok_or_else(|| unfit(format!("config.json lacks {name}")))
    };
    output.u32s([MAGIC])?;
    output.u32s(SIZES.into_iter().map(size).collect::<Result<Vec<_>, _>>()?)?;
    let bands = size("num_mel_bins")?;
    output.u32s([FILE_TYPE, bands, lantern_mel::BINS])?;
    output.bytes(&Encoding::F32.encode(&lantern_mel::filters(bands)))?;

    let vocabulary = checkpoint.vocabulary()?;
    let byte_of = byte_alphabet();
    output.u32s([vocabulary.len()])?;
    for token in vocabulary.values() {
        let bytes: Vec<u8> = token.chars().filter_map(|c| byte_of.get(&c).copied()).collect();
        output.u32s([bytes.len()])?;
        output.bytes(&bytes)?;
    }

    for (name, stored) in &checkpoint.tensors {
        // The only other tensor is the output layer, a copy of the token embedding.
        let Some(name) = name.strip_prefix("model.") else { continue };
        let name = RENAMES.iter().fold(name.to_owned(), |name, (old, new)| name.replace(old, new));
        let mut shape = stored.info.shape.clone();
        let encoding = match shape.len() {
            3 => Encoding::F16,
            2 if !name.ends_with("positional_embedding") => Encoding::Q8,
            _ => Encoding::F32,
        };
        if name.contains(".conv") && name.ends_with(".bias") {
            shape.push(1);
        }
        output.u32s([shape.len(), name.len(), encoding as usize])?;
        output.u32s(shape.into_iter().rev())?;
        output.bytes(name.as_bytes())?;
        output.bytes(&encoding.encode(&checkpoint.read(stored)?))?;
    }
    Ok(())
}

/// GPT-2's tokens spell a printable byte as itself, and the others as characters from 256 up.
fn byte_alphabet() -> HashMap<char, u8> {
    let (printable, others): (Vec<u8>, Vec<u8>) =
        (0..=u8::MAX).partition(|byte| matches!(byte, 33..=126 | 161..=172 | 174..));
    let printable = printable.into_iter().map(|byte| (char::from(byte), byte));
    printable.chain(('\u{100}'..).zip(others)).collect()
}
