#version 450
layout(set = 1, binding = 0) readonly buffer Region { vec2 corner, size; uint level; };
layout(set = 1, binding = 32) uniform texture2D picture;
layout(set = 1, binding = 160) uniform sampler how;
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 color;

void main() {
    color = textureLod(sampler2D(picture, how), corner + size * place, level);
}
