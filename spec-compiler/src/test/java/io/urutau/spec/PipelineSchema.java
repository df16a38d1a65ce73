package io.urutau.spec;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.model.Schemas;

/** The JSON Schema of a spec, for editors. It knows each key's form, but no rule between keys. */
final class PipelineSchema {
  private PipelineSchema() {}

  static ObjectNode generate() {
    ObjectNode schema =
        Schemas.empty()
            .put("$schema", "http://json-schema.org/draft-07/schema#")
            .put("title", "Urutau pipeline");
    schema.setAll(PipelineKeys.SHAPE.schema());
    ObjectNode definitions = Schemas.definitions();
    definitions.set(FilterType.DEFINITION, FilterType.definition());
    definitions.set(ColumnsType.DEFINITION, ColumnsType.definition());
    return schema.set("definitions", definitions);
  }
}
