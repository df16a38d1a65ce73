package io.urutau.spec.model;

import io.urutau.spec.yaml.Node;
import java.util.Optional;

/** The type of a key that this version knows and refuses. */
enum Unsupported implements ValueType<Void> {
  TYPE;

  @Override
  public String description() {
    return "left out";
  }

  @Override
  public Optional<Void> read(Node node, Place place) {
    return place.refuse("this version does not support this key; remove it");
  }
}
