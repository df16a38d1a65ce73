/**
 * Checks a CDCPipeline, and says which Kubernetes resources run it. The operator and {@code urutau
 * render} share it.
 */
@NullMarked
package io.urutau.kube;

import org.jspecify.annotations.NullMarked;
