//! Draws the orb with its shader, and the bubble's picture.

use macroquad::prelude::*;

use crate::bubble::Picture;
use crate::face::{Face, Pose};
use crate::layout::Layout;

pub struct Painter {
    material: Material,
    blank: Texture2D,
    bubble: Option<Texture2D>,
}

impl Painter {
    pub fn new() -> Result<Self, macroquad::Error> {
        let kinds = [
            (UniformType::Float1, &["reach"][..]),
            (UniformType::Float2, &["ring"]),
            (UniformType::Float3, &["glow", "shell"]),
            (UniformType::Float4, &["eyes", "brows", "mouth", "marks", "life", "sound"]),
        ];
        let uniforms = kinds
            .iter()
            .flat_map(|(kind, names)| names.iter().map(|name| UniformDesc::new(name, *kind)))
            .collect();
        let shader = ShaderSource::Glsl {
            vertex: include_str!("orb.vert"),
            fragment: include_str!("orb.frag"),
        };
        let material =
            load_material(shader, MaterialParams { uniforms, ..MaterialParams::default() })?;
        Ok(Self { material, blank: Texture2D::from_rgba8(1, 1, &[0; 4]), bubble: None })
    }

    pub fn set_bubble(&mut self, picture: Option<&Picture>) {
        self.bubble = picture
            .map(|own| Texture2D::from_rgba8(own.width as u16, own.height as u16, &own.pixels));
    }

    pub fn draw(&self, pose: &Pose, layout: &Layout) {
        // The layout is in the desktop's units, and macroquad counts in points.
        let (unit, pixel) = (1.0 / layout.scale, layout.scale / screen_dpi_scale());
        let draw = |texture: &Texture2D, corner: Vec2, size: Vec2| {
            let at = vec2(screen_width(), screen_height()) / 2.0 + corner * unit;
            draw_texture_ex(
                texture,
                at.x,
                at.y,
                WHITE,
                DrawTextureParams { dest_size: Some(size * unit), ..Default::default() },
            );
        };
        clear_background(Color::from_rgba(48, 42, 56, 255));
        let (radius, reach) = (layout.radius * pose.swell, layout.reach as f32);
        let ring = pose.ring.map_or([9.0, 10.0], |_| layout.ring().map(|edge| edge / radius));
        let Face { glow, shell, eyes, brows, mouth, marks } = pose.face;
        let material = &self.material;
        material.set_uniform("reach", reach / radius);
        material.set_uniform("ring", ring);
        material.set_uniform("glow", glow);
        material.set_uniform("shell", shell);
        let life = [pose.light, pose.eyes_open, pose.breath, pose.phase];
        let sound = [pose.heard, pose.said, pose.ring.unwrap_or_default(), pixel / radius];
        for (name, value) in [
            ("eyes", eyes),
            ("brows", brows),
            ("mouth", mouth),
            ("marks", marks),
            ("life", life),
            ("sound", sound),
        ] {
            material.set_uniform(name, value);
        }
        gl_use_material(material);
        draw(&self.blank, Vec2::splat(-reach), Vec2::splat(2.0 * reach));
        gl_use_default_material();
        if let Some((texture, area)) = self.bubble.as_ref().zip(layout.bubble) {
            draw(
                texture,
                vec2(area.x as f32, area.y as f32),
                vec2(area.width as f32, area.height as f32),
            );
        }
    }
}
