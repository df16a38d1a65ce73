package io.urutau.plan;

import java.io.Serializable;
import java.util.Map;
import java.util.Optional;

/**
 * What the engines that read a target cannot read.
 *
 * @param lacking for each such feature, the name of an engine that lacks it
 * @param named whether the spec names the engines. If not, these are only defaults: they choose the
 *     types of new columns, and nothing is refused because of them
 */
public record ReaderLimits(Map<TableFeature, String> lacking, boolean named)
    implements Serializable {
  public static final ReaderLimits NONE = new ReaderLimits(Map.of(), false);

  /** Something that a table can have, and that not every engine reads. */
  public enum TableFeature {
    TIME_TYPE("a column of type time"),
    UUID_TYPE("a column of type uuid"),
    FORMAT_2_DELETES("the deletes of format 2"),
    FORMAT_3("format 3"),
    EQUALITY_DELETES("equality deletes"),
    COLUMN_DEFAULTS("column defaults"),
    SECOND_PARTITION_SPEC("a second partition spec"),
    TAGS("tags"),
    CAPITALS_IN_NAME("a table with capitals in its name");

    private final String phrase;

    TableFeature(String phrase) {
      this.phrase = phrase;
    }

    /** Completes the words "cannot read". */
    public String phrase() {
      return phrase;
    }
  }

  public ReaderLimits {
    lacking = Map.copyOf(lacking);
  }

  /** Whether every engine reads the feature. */
  public boolean allows(TableFeature feature) {
    return !lacking.containsKey(feature);
  }

  /**
   * Returns a phrase such as "athena cannot read format 3", or empty unless an engine that the spec
   * names lacks the feature.
   */
  public Optional<String> objection(TableFeature feature) {
    return Optional.ofNullable(named ? lacking.get(feature) : null)
        .map(engine -> engine + " cannot read " + feature.phrase());
  }

  /** Like {@link #objection}, as the whole refusal of a key that asks for the feature. */
  public Optional<String> refusal(TableFeature feature) {
    return objection(feature)
        .map(objection -> objection + "; remove this, or remove that engine from sink.readers");
  }
}
