//! SVG and PNG output of the `plot` module.

use std::assert_matches;
use std::collections::BTreeSet;

use somkit::plot::{Figure, HeatMap, Palette, PlotError, Scatter, Trace};
use somkit::prelude::*;

use crate::support::*;

type TestResult = Result<(), Box<dyn std::error::Error>>;

/// A `<text>` element of an SVG document.
#[derive(Debug)]
struct TextElement<'a> {
    content: &'a str,
    x: f64,
    y: f64,
}

fn parse_text_elements(svg: &str) -> Vec<TextElement<'_>> {
    let elements = svg.split("<text").skip(1).filter_map(|element| {
        let (attributes, body) = element.split_once('>')?;
        let parse_attribute =
            |prefix: &str| attributes.split(prefix).nth(1)?.split('"').next()?.parse().ok();
        Some(TextElement {
            content: body.split("</text>").next()?.trim(),
            x: parse_attribute(" x=\"")?,
            y: parse_attribute(" y=\"")?,
        })
    });
    elements.collect()
}

#[test]
fn svg_has_one_polygon_per_hexagon_and_escapes_text() -> TestResult {
    let grid = Grid::new(4, 3, Topology::Hex)?;
    let values = sample_uniform::<f64>(&mut make_rng(0), 12);
    let panel = HeatMap::new("<a> & \u{1}b", grid, &values)?.labels([(5, "</text>")]);
    let svg = Figure::new(1).panel(panel).to_svg()?;
    assert_eq!(svg.matches("<polygon").count(), 12);
    assert!(svg.contains("&lt;a&gt; &amp;  b") && svg.contains("&lt;/text&gt;"));
    Ok(())
}

#[test]
fn min_and_max_cells_get_the_palette_endpoints_and_masked_cells_are_gray() -> TestResult {
    let panel = HeatMap::new("", make_rect_grid(3, 1), &vec![Some(1.0), None, Some(5.0)])?;
    let image = image::load_from_memory(&Figure::new(1).panel(panel).to_png()?)?.into_rgb8();
    let cell_colors = [160, 330, 500].map(|x| image.get_pixel(x, 130).0);
    assert_eq!(cell_colors, [[68, 1, 84], [228, 228, 228], [253, 231, 37]]);
    Ok(())
}

#[test]
fn every_panel_type_renders_degenerate_grids_and_extreme_values() -> TestResult {
    let values = [0.0, 1e-30, -3.0, 1e140, 7.0].into_iter().cycle();
    for (grid, value) in make_grids(&[(1, 1), (1, 9), (4, 2)]).into_iter().zip(values) {
        let codebook: Vec<f64> = (0..2 * grid.nodes()).map(|index| value * index as f64).collect();
        let som = make_map(grid, &codebook);
        let u_matrix = som.u_matrix();
        let layout = som.unwrapped(&u_matrix, Some(1.0), &mut DynWorkspace::new())?;
        let constant = vec![value; grid.nodes()];
        let all_nan = vec![f64::NAN; grid.nodes()];
        let clusters = vec![0; grid.nodes()];
        let corner = [grid.position(0)];

        let heat_map = HeatMap::new("", grid, &constant)?;
        let contoured = heat_map.clone().log_scale().contours(&u_matrix, 3)?.unwrapped(&layout)?;
        let annotated =
            heat_map.borders(&clusters)?.path(&corner)?.samples(&corner, &[0], &[""])?;
        let scatter = Scatter::nodes("", &som, [0, 1])?.with_mesh();
        let svg = Figure::component_planes(&som, &["a", "b"])?
            .panel(contoured)
            .panel(HeatMap::new("", grid, &all_nan)?.palette(Palette::Categories))
            .panel(HeatMap::full_u_matrix("", &som.full_u_matrix()).log_scale())
            .panel(scatter.colored_by(&constant, Palette::Magma)?)
            .panel(annotated)
            .panel(Trace::new("", &constant[1..], Some(value)))
            .to_svg()?;
        assert!(svg.ends_with("</svg>\n") && !svg.contains("NaN"), "{grid:?}");
    }
    Ok(())
}

#[test]
fn invalid_figures_are_rejected() {
    assert_parameter_error(HeatMap::new("", make_rect_grid(2, 2), &vec![1.0; 3]), "values");
    assert_matches!(Figure::new(1).to_png(), Err(PlotError::Size));
    assert_matches!(Figure::new(1).save("map.jpg"), Err(PlotError::UnknownFormat));
}

#[test]
fn legend_lists_every_class_and_counts_get_integer_ticks() -> TestResult {
    let grid = make_rect_grid(13, 2);
    // U+FFFE and U+FFFF are not valid in XML, so the output must omit them.
    let names: Vec<_> = ('A'..='Z').map(|letter| format!("class {letter}\u{ffff}")).collect();
    let classes: Vec<_> = (0..26).collect();
    let positions: Vec<_> = (0..26).map(|node| grid.position(node)).collect();
    let hits: Vec<u64> = (0..26).map(|node| node % 3).collect();
    let panel = HeatMap::new("\u{fffe}", grid, &hits)?.caption("rows");
    let svg =
        Figure::new(1).panel(panel.clone().samples(&positions, &classes, &names)?).to_svg()?;

    let texts: Vec<&str> = parse_text_elements(&svg).iter().map(|text| text.content).collect();
    assert!(names.iter().all(|name| texts.contains(&&name[..7])));
    assert!(texts.contains(&"rows"));
    assert!(!texts.iter().any(|text| text.contains(['.', '\u{fffe}', '\u{ffff}'])));
    assert_parameter_error(panel.clone().samples(&positions, &[1; 26], &["only"]), "classes");
    assert_parameter_error(panel.path(&[[f64::NAN, 0.0]]), "positions");
    Ok(())
}

#[test]
fn borders_follow_the_edges_between_clusters() -> TestResult {
    let count_polylines = |panel: HeatMap| {
        Ok::<_, PlotError>(Figure::new(1).panel(panel).to_svg()?.matches("<polyline").count())
    };
    for (topology, edge_count) in [(Topology::Rect, 4), (Topology::Hex, 7)] {
        let clusters: Vec<u32> = (0..16).map(|node| node / 8).collect();
        let panel = HeatMap::new("", Grid::new(4, 4, topology)?, &clusters)?;
        let count_with_borders = count_polylines(panel.clone().borders(&clusters)?)?;
        assert_eq!(count_with_borders - count_polylines(panel)?, 2 * edge_count);
    }
    Ok(())
}

#[test]
fn labels_in_a_corner_stay_inside_the_panel_and_do_not_overlap() -> TestResult {
    const PANEL_LEFT: f64 = 156.0;
    const MIN_LINE_HEIGHT: f64 = 18.0;
    let labels = [(0, "label one"), (1, "label two"), (40, "label three")];
    let panel = HeatMap::new("", make_rect_grid(40, 40), &vec![0.0; 1600])?.labels(labels);
    let svg = Figure::new(1).panel(panel).to_svg()?;
    let mut texts = parse_text_elements(&svg);
    texts.retain(|text| text.content.starts_with("label"));
    assert_eq!(texts.len(), 3);
    for (index, text) in texts.iter().enumerate() {
        assert!(text.x > PANEL_LEFT + 30.0, "{text:?}");
        for other in &texts[..index] {
            assert!((text.y - other.y).abs() >= MIN_LINE_HEIGHT, "{text:?} {other:?}");
        }
    }
    Ok(())
}

#[test]
fn png_does_not_depend_on_fonts_registered_with_plotters() -> Result<(), PlotError> {
    let panel = HeatMap::new("A title", make_rect_grid(2, 1), &[[0.0, 1.0]]).unwrap();
    let figure = Figure::new(1).panel(panel);
    let expected = figure.to_png()?;

    let family = "DejaVu Sans, Verdana, sans-serif";
    let style = plotters::style::FontStyle::Normal;
    assert!(plotters::style::register_font(family, style, dejavu::serif::bold()).is_ok());
    assert!(figure.to_png()? == expected);
    Ok(())
}

#[test]
fn heat_map_rejects_values_of_a_transposed_grid() {
    assert_parameter_error(HeatMap::new("", make_rect_grid(3, 2), &[[0.0; 2]; 3]), "values");
}

#[test]
fn subsampled_markers_keep_the_proportions_of_the_classes() -> TestResult {
    let counts = [12_326, 1786];
    let classes = [vec![0; counts[0]], vec![1; counts[1]]].concat();
    let positions = vec![[0.5, 0.5]; classes.len()];
    let panel = HeatMap::new("", make_rect_grid(2, 2), &[[0.0; 2]; 2])?;
    let svg = Figure::new(1).panel(panel.samples(&positions, &classes, &["a", "b"])?).to_svg()?;
    // These are the colors of the first two classes.
    let [common, rare] = ["#4E79A7", "#F28E2C"].map(|color| svg.matches(color).count() as f64);
    let expected_ratio = counts[0] as f64 / counts[1] as f64;
    assert!((common / rare / expected_ratio - 1.0).abs() < 0.01, "{common} and {rare} markers");
    Ok(())
}

#[test]
fn clusters_and_classes_have_different_colors() -> TestResult {
    let categories: Vec<u32> = (0..12).collect();
    let find_fill_colors = |palette: Palette| -> Result<BTreeSet<String>, PlotError> {
        let svg = Figure::new(1).panel(Trace::lanes("", &categories, palette)).to_svg()?;
        Ok(svg.split("fill=\"#").skip(1).map(|rest| rest[..6].into()).collect())
    };
    let pastel_colors = find_fill_colors(Palette::Pastels)?;
    assert_eq!(pastel_colors.difference(&find_fill_colors(Palette::Categories)?).count(), 12);
    Ok(())
}
