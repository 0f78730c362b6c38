-- A working day, and a pattern that was noticed in it.
WITH RECURSIVE steps (step) AS (SELECT 0 UNION ALL SELECT step + 1 FROM steps WHERE step < 43),
starts AS (SELECT step, (unixepoch('now', 'start of day', '-15 hours') + step * 660) * 1000 AS start FROM steps)
INSERT INTO spans (start, end, state, app, site, title)
SELECT start, start + 640000, 'window', '["Figma", "Code", "Slack", "Code", "<img src=x>", "Figma", "Mail"]' ->> (step * step / 9 % 7), '', 'Checkout'
FROM starts WHERE step NOT BETWEEN 18 AND 22;

INSERT INTO suggestions (body) VALUES (json_object(
    'id', 1, 'at', strftime('%FT%TZ', 'now'), 'standing', 'told', 'shape', 'sequence',
    'text', 'After you open Mail, you often go to Slack and then Figma.',
    'steps', json('[{"place": "Mail"}, {"place": "Slack"}, {"place": "Figma"}]'),
    'evidence', json_array(
        strftime('%FT09:05:00Z', 'now', '-3 days'), strftime('%FT09:10:00Z', 'now', '-2 days'), strftime('%FT09:00:00Z', 'now', '-1 day')
    )
));
