package io.urutau.spec.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.yaml.Node;
import java.util.List;
import java.util.Optional;

/**
 * The name of a registered driver.
 *
 * @param role what the driver is called in messages, such as "source kind"
 * @param builtIn the drivers that an editor offers
 */
public record DriverType(String role, List<String> builtIn) implements ValueType<String> {
  @Override
  public String description() {
    return "a " + role;
  }

  @Override
  public ObjectNode schema() {
    ObjectNode schema = Schemas.type("string");
    builtIn.forEach(schema.putArray("examples")::add);
    return schema;
  }

  @Override
  public Optional<String> read(Node node, Place place) {
    if (!(node instanceof Node.Scalar scalar)) {
      return place.mismatch(this, node);
    }
    String name = Scalars.folded(scalar.text());
    List<String> registered = place.reading().registered(this);
    Optional<String> match = registered.stream().filter(name::equalsIgnoreCase).findFirst();
    if (match.isPresent()) {
      return match;
    }
    String known = " (registered: [" + String.join(" ", registered) + "])";

    String shown = Words.isPlain(name) ? " \"" + scalar.text().strip() + "\"" : "";
    place.report("driver: unknown " + role + shown + known);
    return Optional.empty();
  }
}
