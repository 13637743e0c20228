# SPDX-License-Identifier: GPL-2.0
%YAML 1.2
---
$id: http://devicetree.org/schemas/reserved-memory/fieldprof,black-box.yaml#
$schema: http://devicetree.org/meta-schemas/core.yaml#

title: fieldprof's black box

maintainers:
  - The fieldprof developers

description:
  RAM in which the profiler keeps its latest samples, for the next boot to read
  after a reset. The boot loader must leave it alone. It is a child of
  /reserved-memory, and has whole pages, from 128 KiB to 16 MiB.

allOf:
  - $ref: reserved-memory.yaml

properties:
  compatible:
    const: fieldprof,black-box

  reg:
    description: The same in every firmware, or an update loses what is there.
    maxItems: 1

  no-map:
    description: Optional. It spares the RAM a second mapping, which is cached.

  reusable: false

required:
  - compatible
  - reg

unevaluatedProperties: false

examples:
  - |
    reserved-memory {
        #address-cells = <1>;
        #size-cells = <1>;
        ranges;

        black-box@58000000 {
            compatible = "fieldprof,black-box";
            reg = <0x58000000 0x100000>;
            no-map;
        };
    };
