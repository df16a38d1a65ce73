package io.urutau.spec.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.yaml.Node;
import java.util.Optional;

/** The type of a key that this version knows and refuses. */
record Unsupported(String reason) implements ValueType<Void> {
  @Override
  public String description() {
    return "left out";
  }

  @Override
  public ObjectNode schema() {
    return Schemas.empty().set("not", Schemas.empty());
  }

  @Override
  public Optional<Void> read(Node node, Place place) {
    return place.refuse(reason + "; remove it");
  }
}
