package io.urutau.meter;

import java.io.Serializable;

/** News of a series, to be taken as its metric's kind says. */
public record Sample(Series series, double value) implements Serializable {}
