#version 100
attribute vec3 position;
attribute vec2 texcoord;

varying highp vec2 place;

uniform mat4 Model;
uniform mat4 Projection;
// Half the side of the square, in radii.
uniform float reach;

void main() {
    gl_Position = Projection * Model * vec4(position, 1.0);
    place = (texcoord * 2.0 - 1.0) * vec2(reach, -reach);
}
