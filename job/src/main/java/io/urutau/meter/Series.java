package io.urutau.meter;

import java.io.Serializable;
import java.util.List;

/** A metric with a value for each of its labels. */
public record Series(Metric metric, List<String> labels) implements Serializable {}
