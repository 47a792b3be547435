# A BWR 8x8 bundle, with two water rods and power peaked at the edge.
title: BWR 8x8 bundle
bundle:
  square:
    rods_per_side: 8
    pitch: 16.2 mm
    rod_diameter: 12.3 mm
    canister_width: 132.5 mm
    guide_tubes: [[4, 5], [5, 4]]
    guide_tube_diameter: 15 mm
  heated_length: 3.71 m
  fuel_rod: {cladding_thickness: 0.81 mm, gap: 0.1 mm}
  radial_power:
    - [1.10, 1.15, 1.10, 1.05, 1.05, 1.10, 1.15, 1.10]
    - [1.15, 1.00, 0.95, 0.90, 0.90, 0.95, 1.00, 1.15]
    - [1.10, 0.95, 0.85, 0.85, 0.85, 0.85, 0.95, 1.10]
    - [1.05, 0.90, 0.85, 0.90, 0.00, 0.85, 0.90, 1.05]
    - [1.05, 0.90, 0.85, 0.00, 0.90, 0.85, 0.90, 1.05]
    - [1.10, 0.95, 0.85, 0.85, 0.85, 0.85, 0.95, 1.10]
    - [1.15, 1.00, 0.95, 0.90, 0.90, 0.95, 1.00, 1.15]
    - [1.10, 1.15, 1.10, 1.05, 1.05, 1.10, 1.15, 1.10]
  spacers:
    - {coefficient: 1.2, heights: [0.46 m, 0.97 m, 1.48 m, 1.99 m, 2.5 m, 3.01 m, 3.53 m]}
inlet: {mass_flux: 1500 kg/m2/s, subcooling: 50 kJ/kg}
outlet: {pressure: 7.17 MPa}
power:
  total: 5.5 MW
  shape: {table: [[0 %, 0.4], [25 %, 1.4], [60 %, 1.1], [100 %, 0.3]]}
