<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-circle-model">
    <comment>Circle model</comment>
    <icon name="circlescope"/>
    <glob pattern="*.circle"/>
    <magic priority="60"><match type="string" offset="4" value="CIR0"/></magic>
  </mime-type>
  <mime-type type="application/x-tflite">
    <comment>TFLite model</comment>
    <icon name="circlescope"/>
    <glob pattern="*.tflite"/>
    <magic priority="60"><match type="string" offset="4" value="TFL3"/></magic>
  </mime-type>
  <mime-type type="application/x-litertlm">
    <comment>LiteRT-LM bundle</comment>
    <icon name="circlescope"/>
    <glob pattern="*.litertlm"/>
    <magic priority="60"><match type="string" offset="0" value="LITERTLM"/></magic>
  </mime-type>
  <mime-type type="application/x-circlescope-workspace">
    <comment>Circlescope workspace</comment>
    <sub-class-of type="application/json"/>
    <icon name="circlescope"/>
    <glob pattern="*.circlescope"/>
    <magic priority="60">
      <match type="string" offset="0" value="{">
        <match type="string" offset="1:64" value="&quot;circlescope-workspace&quot;"/>
      </match>
    </magic>
  </mime-type>
</mime-info>
