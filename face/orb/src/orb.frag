#version 100
precision highp float;

// In radii from the centre, with y up.
varying vec2 place;

uniform vec3 glow;
uniform vec3 shell;
uniform vec4 eyes;
uniform vec4 brows;
uniform vec4 mouth;
uniform vec4 marks;
// Light, eyes open, breath, phase.
uniform vec4 life;
// Heard level, said level, the ring's pulse, and one pixel.
uniform vec4 sound;
// Its inner and outer radius.
uniform vec2 ring;

float inside(float distance) {
    return smoothstep(sound.w, -sound.w, distance);
}

float segment(vec2 p, vec2 a, vec2 b) {
    return length(p - a - (b - a) * clamp(dot(p - a, b - a) / dot(b - a, b - a), 0.0, 1.0));
}

// From a level line of this half width, with its middle sunk by `sag`.
float arc(vec2 p, float width, float sag) {
    float x = clamp(p.x, -width, width);
    float slope = 2.0 * sag * x / (width * width);
    float y = sag * (x * x / (width * width) - 1.0);
    return abs(p.x) > width ? length(p - vec2(x, 0.0)) : abs(p.y - y) / sqrt(1.0 + slope * slope);
}

float ellipse(vec2 p, vec2 radii) {
    float k = length(p / radii);
    return k * (k - 1.0) / max(length(p / (radii * radii)), 1e-4) - 1e-5;
}

float smoothMax(float a, float b, float softness) {
    float blend = max(softness - abs(a - b), 0.0) / softness;
    return max(a, b) + 0.25 * softness * blend * blend;
}

// Added to a distance, it thins a shape away, and then its glow.
float hidden(float shown) {
    return 0.05 * (1.0 - shown) + 0.5 * pow(1.0 - shown, 6.0);
}

float stroke() {
    return max(0.026, 0.9 * sound.w);
}

float eye(vec2 p) {
    float closed = arc(p + vec2(0.0, 0.02), 0.105, 0.062 - 0.15 * eyes.y) - stroke();
    float open = ellipse(p, vec2(0.098, max(0.142 * eyes.x * life.y, 0.03)));
    open = smoothMax(open, 0.34 - length(p - vec2(0.0, -0.56 + 0.2 * eyes.y)), 0.04);
    return mix(closed, open, smoothstep(0.15, 0.5, life.y));
}

float brow(vec2 p, float side) {
    p.y -= 0.25 + brows.z + brows.w * max(side, 0.0) - 0.08 * (1.0 - life.x);
    p.y += brows.y * p.x * side;
    return arc(p, 0.075, -0.014) - 0.72 * stroke() + hidden(brows.x);
}

float lips(vec2 p) {
    float open = mouth.z + 0.85 * sound.y;
    float width = mouth.x * (1.0 - 0.22 * sound.y);
    float sag = 0.6 * mouth.y * width * (1.0 - 0.75 * min(open * 1.4, 1.0));
    p.y += 0.016 * mouth.w * sin(p.x * 42.0);
    float line = arc(p, width, sag);
    float bowl = max(ellipse(p, vec2(width, max(sag, 0.0) + 0.15 * open + 0.02)), p.y + sag * (1.0 - p.x * p.x / (width * width)));
    float wide = min(line, bowl + hidden(smoothstep(0.0, 0.15, open))) - stroke();
    float small = segment(p, vec2(0.0, -0.02), vec2(0.0, -0.021 - 0.04 * open)) - mouth.x;
    return mix(small, wide, smoothstep(0.055, 0.07, mouth.x));
}

float signs(vec2 p) {
    float nearest = 1.0;
    for (int n = 0; n < 3; n++) {
        float hop = max(sin(life.w * 5.0 - float(n) * 0.9), 0.0);
        nearest = min(nearest, length(p - vec2(0.17 * float(n - 1), 0.55 + 0.05 * hop)) - 0.046 + hidden(marks.x));
    }
    vec2 b = p - vec2(0.0, 0.62);
    float badge = min(segment(b, vec2(0.0, 0.1), vec2(0.0, -0.02)) - 0.036, length(b + vec2(0.0, 0.13)) - 0.04);
    vec2 z = p - vec2(0.44, 0.42);
    float zed = min(segment(vec2(z.x, abs(z.y)), vec2(-0.07, 0.075), vec2(0.07, 0.075)), segment(z, vec2(0.07, 0.075), vec2(-0.07, -0.075)));
    return min(nearest, min(badge + hidden(marks.y), zed - 0.8 * stroke() + hidden(marks.z)));
}

vec3 sphere(vec2 p) {
    float light = life.x;
    float radius = min(length(p), 1.0);
    p /= max(length(p), 1.0);
    float facing = sqrt(1.0 - radius * radius);

    // The flame sits a little low, and its light thins toward the glass.
    float strength = 1.0 + 0.1 * life.z + 0.4 * sound.x;
    vec2 fromFlame = p - vec2(0.0, -0.14);
    float flame = exp(-dot(fromFlame, fromFlame) * 1.75 / strength);
    vec3 lit = mix(shell * (0.8 + 0.2 * facing), glow, smoothstep(0.08, 0.92, flame));
    lit += vec3(0.04, 0.05, 0.15) * pow(flame, 4.0) * strength;
    vec3 night = mix(vec3(0.085, 0.085, 0.21), shell * 0.3, 0.1) * (0.8 + 0.6 * facing);
    vec2 fromEmber = (p - vec2(0.0, -0.72)) * vec2(0.85, 1.1);
    night += mix(shell, glow, 0.12) * exp(-dot(fromEmber, fromEmber) * 3.2) * (0.46 + 0.2 * sound.x);
    vec3 colour = mix(night, lit, light);

    // The face lies on the curve of the glass.
    float turn = marks.w;
    vec2 f = mat2(cos(turn), -sin(turn), sin(turn), cos(turn)) * p * (1.0 + 0.14 * radius * radius) * 0.94;
    f -= eyes.zw + vec2(0.0, 0.012 * life.z);
    float side = f.x < 0.0 ? -1.0 : 1.0;
    vec2 e = f - vec2(0.31 * side, 0.04);
    vec2 cheek = (f - vec2(0.49 * side, -0.2)) * vec2(1.0, 1.45);
    colour = mix(colour, mix(shell * vec3(0.5, 0.42, 0.9), vec3(1.0, 0.46, 0.38), light), exp(-dot(cheek, cheek) * 38.0) * (0.38 + 0.25 * eyes.y));
    float features = min(min(eye(e), brow(e, side)), min(lips(f + vec2(0.0, 0.2)), signs(p)));
    colour += glow * exp(-max(features, 0.0) * 15.0) * 0.16 * (1.0 - light);
    colour = mix(colour, mix(glow * vec3(0.98, 0.9, 0.84), vec3(0.25, 0.1, 0.07), light), inside(features));
    float glint = min(length(e - vec2(-0.028, 0.058 * eyes.x)) - 0.034, length(e - vec2(0.036, -0.05)) - 0.015 + eyes.y);
    colour = mix(colour, vec3(1.0, 0.98, 0.92), inside(glint) * inside(eye(e)) * smoothstep(0.6, 0.95, life.y));

    // Light that the glass gathers at its far edge, a sheen, and the gloss of a window.
    float edge = pow(1.0 - facing, 2.4);
    float toward = dot(p, vec2(0.55, -0.83));
    colour += mix(vec3(0.2, 0.2, 0.42), glow * 0.62, light) * edge * (0.22 + smoothstep(0.0, 1.0, toward));
    colour += mix(0.09, 0.17, light) * smoothstep(0.25, 0.95, -toward) * smoothstep(0.97, 0.82, radius);
    vec2 g = mat2(0.77, -0.64, 0.64, 0.77) * (p - vec2(-0.46, 0.6));
    g.y += 0.75 * g.x * g.x;
    colour = mix(colour, vec3(1.0), smoothstep(0.035, -0.03, ellipse(g, vec2(0.19, 0.07))) * mix(0.34, 0.78, light));

    // The window's edge is hard, and a rim between light and dark hides its steps on either.
    vec3 rim = mix(vec3(0.3, 0.29, 0.44), shell * 0.86, light);
    return mix(colour, rim, smoothstep(1.0 - 3.0 * sound.w, 1.0 - 0.6 * sound.w, radius));
}

void main() {
    float radius = length(place);
    vec3 colour = sphere(place);
    if (radius > ring.x - 1.2 * sound.w) {
        float across = (radius - ring.x) / (ring.y - ring.x) * 2.0 - 1.0;
        float core = max(1.0 - across * across, 0.0);
        colour = mix(vec3(0.05, 0.6, 0.62), vec3(0.45, 1.0, 0.92), core * (0.25 + 0.75 * sound.z));
    }
    gl_FragColor = vec4(colour, 1.0);
}
