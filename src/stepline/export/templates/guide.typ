// The PDF guide. It is given its words and its fonts as JSON, and its pictures as files beside it.
#let guide = json(bytes(sys.inputs.guide))

#let (ink, muted, rule) = (rgb("#1d2024"), rgb("#5a6067"), rgb("#d5d5d0"))
#let (accent, doubt, danger) = (rgb("#2254c0"), rgb("#8d5200"), rgb("#b02c23"))
#let (text-width, text-height) = (17cm, 25.2cm)

// Text by a user, in whichever direction its script runs.
#let words(string) = {
  let leftwards = regex("^\\P{L}*[\\p{Arabic}\\p{Hebrew}\\p{Syriac}\\p{Thaana}\\p{Nko}]")
  set text(dir: if string.contains(leftwards) { rtl } else { ltr })
  block(width: 100%, align(start, string))
}

#let notice(colour, string) = block(
  width: 100%,
  inset: (x: 10pt, y: 8pt),
  fill: colour.lighten(93%),
  stroke: (left: 2.5pt + colour),
  words(string),
)

#set document(title: guide.title, date: none)
#set text(font: json(bytes(sys.inputs.fonts)), fallback: false)
#set text(size: 10pt, fill: ink, lang: guide.language, region: guide.region)
#set par(leading: 0.65em, spacing: 10pt)
#set page(
  paper: "a4",
  margin: (x: 2cm, top: 2cm, bottom: 2.5cm),
  footer: context {
    set text(8.5pt, muted)
    grid(columns: (1fr, auto), gutter: 1cm, guide.footer, counter(page).display("1 / 1", both: true))
  },
)
// A link or a code that is too long for a line would run off the page.
#show regex("[!-~\\p{Latin}\\p{Greek}\\p{Cyrillic}]{36,}"): long => long.text.clusters().join(box())

#let section(string) = {
  show heading: block(above: 22pt, below: 10pt, sticky: true, text(16pt, words(string)))
  heading(level: 1, string)
}

#let step-block(step, breakable) = block(
  width: 100%,
  above: 14pt,
  inset: (top: 12pt),
  stroke: (top: 0.6pt + rule),
  breakable: breakable,
  {
    // The outline has the short title, and the page the words that the body leaves out.
    show heading: block(below: 9pt, sticky: true, {
      block(below: 7pt, text(10pt, accent, step.name))
      if step.heading != "" { text(12pt, words(step.heading)) }
    })
    heading(level: step.level - 1, (step.name, step.short_title).filter(part => part != "").join(": "))
    if step.body != "" { words(step.body) }
    for caution in step.cautions { notice(danger, caution) }
    let pictures = step.pictures.map(picture => image(
      picture.file,
      width: picture.width_cm * 1cm,
      alt: picture.description,
    ))
    for pair in pictures.chunks(2) {
      block(sticky: true, breakable: false, below: 8pt, grid(columns: (1fr, 1fr), column-gutter: 0.4cm, ..pair))
    }
    let (colour, weight) = if step.is_unchecked { (doubt, "bold") } else { (muted, "regular") }
    block(text(9pt, colour, weight: weight, step.when))
  },
)

#{
  show title: block(below: 12pt, text(24pt, words(guide.title)))
  title()
}
#text(muted, guide.summary)
#if guide.warning != "" { notice(doubt, guide.warning) }

#for (name, items) in guide.supplies {
  section(name)
  // Short names stand side by side, so that a long list does not fill the first page.
  let count = if items.all(item => item.clusters().len() <= 45) { 2 } else { 1 }
  let lists = items.chunks(calc.ceil(items.len() / count)).map(some => list(..some.map(words)))
  grid(columns: (1fr,) * count, column-gutter: 0.4cm, ..lists)
}

#for step in guide.steps {
  if step.new_section != "" { section(step.new_section) }
  context {
    let room = text-height - if step.new_section == "" { 0cm } else { 2cm }
    step-block(step, measure(step-block(step, false), width: text-width).height > room)
  }
}
