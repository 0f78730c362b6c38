//! Cuts a voice's ONNX graph in two at the decoder's first layer, so sound can be made in steps.
//!
//! The messages hold only the fields of `onnx.proto` that the cut reads. The rest stay as bytes.

use std::collections::HashSet;

use prost::Message;
use prost::bytes::Bytes;

/// The decoder's input.
pub const FRAMES: &str = "lantern_frames";
const FIRST_LAYER: &str = "dec.conv_pre.weight";

#[derive(Clone, Message)]
struct Model {
    #[prost(int64, tag = "1")]
    ir_version: i64,
    #[prost(message, optional, tag = "7")]
    graph: Option<Graph>,
    #[prost(bytes = "bytes", repeated, tag = "8")]
    opset_import: Vec<Bytes>,
}

#[derive(Clone, Message)]
struct Graph {
    #[prost(message, repeated, tag = "1")]
    nodes: Vec<Node>,
    #[prost(string, tag = "2")]
    name: String,
    #[prost(bytes = "bytes", repeated, tag = "5")]
    weights: Vec<Bytes>,
    #[prost(message, repeated, tag = "11")]
    inputs: Vec<Port>,
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<Port>,
}

#[derive(Clone, Message)]
struct Node {
    #[prost(string, repeated, tag = "1")]
    inputs: Vec<String>,
    #[prost(string, repeated, tag = "2")]
    outputs: Vec<String>,
    #[prost(string, tag = "3")]
    name: String,
    #[prost(string, tag = "4")]
    op_type: String,
    #[prost(bytes = "bytes", repeated, tag = "5")]
    attributes: Vec<Bytes>,
    #[prost(string, tag = "7")]
    domain: String,
}

#[derive(Clone, Message)]
struct Port {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(bytes = "bytes", tag = "2")]
    kind: Bytes,
}

#[derive(Message)]
struct WeightName {
    #[prost(string, tag = "8")]
    name: String,
}

/// The encoder and the decoder, each a model of its own. The encoder's second output is the number
/// of frames that each phoneme lasts.
pub fn cut(model: Vec<u8>) -> Option<[Vec<u8>; 2]> {
    let model = Model::decode(Bytes::from(model)).ok()?;
    let mut graph = model.graph.clone()?;
    let lengths = graph.nodes.iter().find(|node| node.op_type == "Ceil")?.outputs.first()?.clone();
    let is_first_layer =
        |node: &&mut Node| node.inputs.get(1).is_some_and(|name| name.ends_with(FIRST_LAYER));
    let first_layer = graph.nodes.iter_mut().find(is_first_layer)?;
    let encoded = std::mem::replace(&mut first_layer.inputs[0], FRAMES.into());
    // A `TypeProto` that says "a tensor of floats".
    let floats = |name| Port { name, kind: Bytes::from_static(&[0x0a, 0x02, 0x08, 0x01]) };
    graph.inputs.push(floats(FRAMES.into()));
    Some([vec![floats(encoded), floats(lengths)], vec![graph.outputs.first()?.clone()]].map(
        |outputs| {
            Model { graph: Some(needed_for(outputs, &graph)), ..model.clone() }.encode_to_vec()
        },
    ))
}

fn needed_for(outputs: Vec<Port>, whole: &Graph) -> Graph {
    let mut needed: HashSet<_> = outputs.iter().map(|output| &output.name).collect();
    let mut nodes = Vec::new();
    // A graph lists each node after those that feed it.
    for node in whole.nodes.iter().rev() {
        if node.outputs.iter().any(|name| needed.contains(name)) {
            needed.extend(&node.inputs);
            nodes.push(node.clone());
        }
    }
    nodes.reverse();
    let is_needed =
        |weight: &Bytes| WeightName::decode(weight.clone()).is_ok_and(|w| needed.contains(&w.name));
    Graph {
        nodes,
        name: whole.name.clone(),
        weights: whole.weights.iter().filter(|weight| is_needed(weight)).cloned().collect(),
        inputs: whole.inputs.iter().filter(|input| needed.contains(&input.name)).cloned().collect(),
        outputs: outputs.clone(),
    }
}
