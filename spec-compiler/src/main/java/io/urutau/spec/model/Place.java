package io.urutau.spec.model;

import io.urutau.spec.yaml.Node;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A spot in the spec, to which problems are reported. */
public final class Place {
  private static final Pattern VARIABLE =
      Pattern.compile("\\$\\$\\{|\\$\\{(?:([A-Za-z_][A-Za-z0-9_]*)})?");

  private final Reading reading;
  private final String path;
  private final int line;
  private final @Nullable String variable;

  Place(Reading reading, String path, int line, @Nullable String variable) {
    this.reading = reading;
    this.path = path;
    this.line = line;
    this.variable = variable;
  }

  /** Reports a problem, and gives the empty result of a value that has one. */
  public <T> Optional<T> refuse(String problem) {
    report("spec: " + (path.isEmpty() ? "" : path + ": ") + problem);
    return Optional.empty();
  }

  <T> Optional<T> mismatch(ValueType<?> expected, Node found) {
    if (found instanceof Node.Later) {
      return Optional.empty();
    }
    if (found instanceof Node.Unusable unusable) {
      return refuse(unusable.reason());
    }
    return refuse(
        "must be "
            + expected.description()
            + (found instanceof Node.Mapping ? ", not a mapping" : "")
            + (found instanceof Node.Sequence ? ", not a list" : ""));
  }

  void refuseRepeats(Node.Mapping mapping) {
    mapping.repeats().forEach(repeat -> entry(repeat).refuse("the key is given twice; keep one"));
  }

  void report(String problem) {
    reading.report(
        line, problem + (variable == null ? " (line " + line : " (from " + variable) + ")");
  }

  /** Fills in each {@code ${VAR}} of a scalar. What a variable holds is never read as YAML. */
  Node expand(Node node) {
    if (!(node instanceof Node.Scalar scalar) || !scalar.text().contains("${")) {
      return node;
    }
    StringBuilder text = new StringBuilder();
    StringBuilder unset = new StringBuilder();
    Matcher use = VARIABLE.matcher(scalar.text());
    while (use.find()) {
      if (use.group().equals("${")) {
        return new Node.Unusable(
            line, "write a variable as ${NAME}, without a default, and a literal ${ as $${");
      }
      String name = use.group(1);
      Optional<String> value = name == null ? Optional.of("${") : reading.variable(name);
      if (value.isEmpty()) {
        unset.append(unset.isEmpty() ? "" : ", ").append(name);
      }
      use.appendReplacement(text, Matcher.quoteReplacement(value.orElse("")));
    }
    if (!unset.isEmpty() && reading.isEarly()) {
      return new Node.Later(line);
    }
    return unset.isEmpty()
        ? new Node.Scalar(node.line(), use.appendTail(text).toString())
        : new Node.Unusable(line, "not set in the environment: " + unset);
  }

  Place child(String key) {
    return new Place(reading, path.isEmpty() ? key : path + "." + key, line, null);
  }

  Place entry(Node.Entry entry) {
    return (Words.isPlain(entry.key()) ? child(entry.key()) : this).onLine(entry.line());
  }

  Place item(int index, int itemLine) {
    return new Place(reading, path + "[" + index + "]", itemLine, null);
  }

  Place onLine(int otherLine) {
    return new Place(reading, path, otherLine, null);
  }

  Place from(String variableName) {
    return new Place(reading, path, line, variableName);
  }

  boolean isVariable() {
    return variable != null;
  }

  Reading reading() {
    return reading;
  }

  String path() {
    return path;
  }

  int line() {
    return line;
  }
}
